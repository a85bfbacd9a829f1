//! Keeps the memory of a long-lived process flat.

/// glibc gives threads up to eight heaps for each core, and each keeps what it once needed. Under
/// many concurrent calls that doubles the process, so there is one for each core.
pub fn limit_heaps() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    if let Ok(cores) = std::thread::available_parallelism() {
        // SAFETY: the call only sets a number, and takes any.
        unsafe { libc::mallopt(libc::M_ARENA_MAX, cores.get().min(64) as i32) };
    }
}
