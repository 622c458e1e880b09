//! Any bytes give a typed error, or a model that survives the trip from the worker to the page.

#![no_main]

use birnam::model::{Model, load_bytes};

libfuzzer_sys::fuzz_target!(
    // The fuzzer's own hook aborts even on a decoder's panic that the loader turns into an error. One that escapes
    // the loader still aborts.
    init: drop(std::panic::take_hook()),
    |bytes: &[u8]| {
    if let Ok(model) = load_bytes(bytes) {
        assert!(Model::from_bytes(&model.to_bytes()).is_ok_and(|copy| copy == model));
    }
});
