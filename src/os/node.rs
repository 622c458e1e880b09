//! The functions of `native.rs`, which describes them, under Node. `js/node/cli.js` starts the command.
//!
//! In wasm, `std::path` knows only forward slashes, which Windows accepts too. So paths from Node are converted to those.

use super::{FolderEntry, Stat};
use crate::{Error, ErrorCode};
use js_sys::{JSON, Reflect};
use std::{
    ffi::OsString,
    io::{self, ErrorKind, Result},
    path::{Path, PathBuf},
};
use wasm_bindgen::prelude::*;

type Thrown<T> = std::result::Result<T, js_sys::Error>;

#[wasm_bindgen(module = "node:fs")]
extern "C" {
    #[wasm_bindgen(catch, js_name = statSync)]
    fn stat_sync(path: &str) -> Thrown<Entry>;
    #[wasm_bindgen(catch, js_name = readdirSync)]
    fn readdir_sync(path: &str, options: JsValue) -> Thrown<Vec<Entry>>;
    #[wasm_bindgen(catch, js_name = readFileSync)]
    fn read_file_sync(path: &str) -> Thrown<Vec<u8>>;
    #[wasm_bindgen(catch, js_name = writeFileSync)]
    fn write_file_sync(path: &str, bytes: &[u8], options: JsValue) -> Thrown<()>;
    #[wasm_bindgen(catch, js_name = realpathSync)]
    fn realpath_sync(path: &str) -> Thrown<String>;
    #[wasm_bindgen(catch, js_name = mkdirSync)]
    fn mkdir_sync(path: &str, options: JsValue) -> Thrown<()>;
    #[wasm_bindgen(catch, js_name = renameSync)]
    fn rename_sync(from: &str, to: &str) -> Thrown<()>;
    #[wasm_bindgen(catch, js_name = unlinkSync)]
    fn unlink_sync(path: &str) -> Thrown<()>;
}

#[wasm_bindgen(module = "node:path")]
extern "C" {
    fn resolve(path: &str) -> String;
}

#[wasm_bindgen(raw_module = "../node/webgpu.js")]
extern "C" {
    #[wasm_bindgen(catch, js_name = installWebgpu)]
    async fn install_webgpu() -> std::result::Result<(), JsValue>;
}

#[wasm_bindgen]
extern "C" {
    /// An `fs.Stats` or an `fs.Dirent`.
    type Entry;
    #[wasm_bindgen(method, js_name = isFile)]
    fn is_file(this: &Entry) -> bool;
    #[wasm_bindgen(method, js_name = isDirectory)]
    fn is_directory(this: &Entry) -> bool;
    #[wasm_bindgen(method, getter)]
    fn size(this: &Entry) -> f64;
    #[wasm_bindgen(method, getter)]
    fn name(this: &Entry) -> String;

    #[wasm_bindgen(js_namespace = ["process", "stdout"], js_name = write)]
    pub fn write_stdout(text: &str);
    #[wasm_bindgen(js_namespace = ["process", "stderr"], js_name = write)]
    pub fn write_stderr(text: &str);
    #[wasm_bindgen(js_namespace = process, js_name = uptime)]
    pub fn seconds() -> f64;
    #[wasm_bindgen(thread_local_v2, js_namespace = ["process", "stderr"], js_name = isTTY)]
    static IS_TTY: JsValue;
    #[wasm_bindgen(thread_local_v2, js_namespace = process, js_name = pid)]
    static PID: u32;
    #[wasm_bindgen(thread_local_v2, js_namespace = process, js_name = platform)]
    static PLATFORM: String;
}

/// Runs the command, and returns its exit code.
#[wasm_bindgen(js_name = runCommand)]
pub async fn run_command(words: Vec<String>) -> u8 {
    console_error_panic_hook::set_once();
    crate::cli::main(words.into_iter().map(OsString::from).collect()).await
}

fn text(path: impl AsRef<Path>) -> String {
    path.as_ref().to_string_lossy().into()
}

fn options(json: &str) -> JsValue {
    JSON::parse(json).expect("the options are literals")
}

fn io_error(error: js_sys::Error) -> io::Error {
    let is_missing = Reflect::get(&error, &"code".into()).is_ok_and(|code| code == "ENOENT");
    io::Error::new(if is_missing { ErrorKind::NotFound } else { ErrorKind::Other }, String::from(error.message()))
}

pub fn path(argument: OsString) -> PathBuf {
    match PLATFORM.with(|platform| platform == "win32") {
        true => text(argument).replace('\\', "/").into(),
        false => argument.into(),
    }
}

pub fn absolute(relative: &Path) -> Result<PathBuf> {
    Ok(path(resolve(&text(relative)).into()))
}

pub fn canonicalize(linked: &Path) -> Result<PathBuf> {
    Ok(path(realpath_sync(&text(linked)).map_err(io_error)?.into()))
}

pub fn stat(path: &Path) -> Result<Stat> {
    let entry = stat_sync(&text(path)).map_err(io_error)?;
    Ok(Stat { is_file: entry.is_file(), is_folder: entry.is_directory(), len: entry.size() as u64 })
}

pub fn list(folder: &Path) -> Result<Vec<FolderEntry>> {
    let entries = readdir_sync(&text(folder), options(r#"{ "withFileTypes": true }"#)).map_err(io_error)?;
    Ok(entries.iter().map(|it| FolderEntry { name: it.name().into(), is_folder: it.is_directory() }).collect())
}

pub fn read(path: &Path) -> Result<Vec<u8>> {
    read_file_sync(&text(path)).map_err(io_error)
}

pub fn create_dir_all(folder: &Path) -> Result<()> {
    mkdir_sync(&text(folder), options(r#"{ "recursive": true }"#)).map_err(io_error)
}

pub fn create_new(path: &Path, bytes: &[u8]) -> Result<()> {
    write_file_sync(&text(path), bytes, options(r#"{ "flag": "wx", "flush": true }"#)).map_err(io_error)
}

pub fn rename(from: &Path, to: &Path) -> Result<()> {
    rename_sync(&text(from), &text(to)).map_err(io_error)
}

pub fn remove_file(path: &Path) -> Result<()> {
    unlink_sync(&text(path)).map_err(io_error)
}

pub fn process_id() -> u32 {
    PID.with(|id| *id)
}

pub fn stderr_is_terminal() -> bool {
    IS_TTY.with(JsValue::is_truthy)
}

/// Gives Node a `navigator.gpu`.
pub async fn load_webgpu() -> crate::Result<()> {
    let explain = |error: JsValue| Error::new(ErrorCode::NoWebgpu, js_sys::Error::from(error).message());
    install_webgpu().await.map_err(explain)
}
