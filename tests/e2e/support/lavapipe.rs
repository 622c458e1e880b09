//! Preloaded into Chrome, this runs its WebGPU on lavapipe, which keeps compiled shaders on disk. SwiftShader
//! compiles them again for every device.
//!
//! No flag does that: Chrome wants shared semaphores, which lavapipe lacks, of every adapter but SwiftShader. So where
//! Dawn opens SwiftShader it gets this library, which is lavapipe with SwiftShader's ids. The compositor and WebGL
//! open it lazily, and get the real one. A Chrome that opens it some other way is only slower.

use std::{
    ffi::{CStr, c_char, c_int, c_void},
    mem::transmute,
    sync::OnceLock,
};

type Handle = *mut c_void;
type Open = unsafe extern "C" fn(*const c_char, c_int) -> Handle;
type Find = unsafe extern "C" fn(Handle, *const c_char) -> Handle;
type Describe = unsafe extern "C" fn(Handle, *mut u32);

unsafe extern "C" {
    fn dlsym(library: Handle, name: *const c_char) -> Handle;
}

const RTLD_NEXT: Handle = -1isize as Handle;
const RTLD_NOW: c_int = 2;
const SWIFTSHADER_IDS: [u32; 2] = [0x1ae0, 0xc0de];
/// Where the vendor's id is in `VkPhysicalDeviceProperties`, and in its second version, in words.
const IDS_AT: [usize; 2] = [2, 6];

static FIND: OnceLock<Find> = OnceLock::new();
static DESCRIBE: [OnceLock<Describe>; 2] = [OnceLock::new(), OnceLock::new()];

#[unsafe(no_mangle)]
unsafe extern "C" fn dlopen(path: *const c_char, mode: c_int) -> Handle {
    unsafe {
        let open: Open = transmute(dlsym(RTLD_NEXT, c"dlopen".as_ptr()));
        if path.is_null() || mode != RTLD_NOW || !CStr::from_ptr(path).to_bytes().ends_with(b"libvk_swiftshader.so") {
            return open(path, mode);
        }
        let lavapipe = open(c"libvulkan_lvp.so".as_ptr(), mode);
        if lavapipe.is_null() {
            return open(path, mode);
        }
        FIND.get_or_init(|| transmute(dlsym(lavapipe, c"vk_icdGetInstanceProcAddr".as_ptr())));
        open(c"liblavapipe.so".as_ptr(), mode)
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn vkGetInstanceProcAddr(instance: Handle, name: *const c_char) -> Handle {
    unsafe {
        let found = FIND.wait()(instance, name);
        let (version, ours): (_, Describe) = match CStr::from_ptr(name).to_bytes() {
            _ if found.is_null() => return found,
            b"vkGetPhysicalDeviceProperties" => (0, describe::<0>),
            b"vkGetPhysicalDeviceProperties2" | b"vkGetPhysicalDeviceProperties2KHR" => (1, describe::<1>),
            _ => return found,
        };
        DESCRIBE[version].get_or_init(|| transmute::<Handle, Describe>(found));
        ours as Handle
    }
}

unsafe extern "C" fn describe<const VERSION: usize>(device: Handle, properties: *mut u32) {
    unsafe {
        DESCRIBE[VERSION].wait()(device, properties);
        properties.add(IDS_AT[VERSION]).cast::<[u32; 2]>().write(SWIFTSHADER_IDS);
    }
}
