//! Tells the agent which kernels the filters keep, while the program runs.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::thread;

use gfxprof_model::{demangle, symbol_stem};
use gfxprof_record::counting;

use super::filters::Filters;

/// It answers until it is dropped.
pub(super) struct KernelNames {
    folder: PathBuf,
    is_over: Arc<AtomicBool>,
}

impl KernelNames {
    /// `None` if every kernel is kept, which the agent assumes where nobody answers.
    pub fn serve(folder: &Path, filters: &Filters) -> io::Result<Option<Self>> {
        let Some(regex) = filters.kernel_regex() else { return Ok(None) };
        let (listener, is_over) = (counting::listen(folder)?, Arc::new(AtomicBool::new(false)));
        let server = Self { folder: folder.into(), is_over: is_over.clone() };
        thread::spawn(move || {
            for stream in
                listener.incoming().take_while(|_| !is_over.load(SeqCst)).map_while(Result::ok)
            {
                _ = counting::answer(stream, |symbol| {
                    let stem = symbol_stem(symbol);
                    regex.is_match(demangle(stem).as_deref().unwrap_or(stem))
                });
            }
        });
        Ok(Some(server))
    }
}

impl Drop for KernelNames {
    fn drop(&mut self) {
        self.is_over.store(true, SeqCst);
        // A last question wakes the thread.
        _ = counting::ask(&self.folder, b"");
    }
}
