//! Process-wide settings. These are the only unsafe calls in the project; both run while no other thread is at work.
#![allow(unsafe_code)]

/// A static glibc would load the name service modules that the host's `nsswitch.conf` lists, which
/// can crash it. Files and DNS are built in.
pub fn use_built_in_name_lookup() {
    #[cfg(all(target_os = "linux", target_env = "gnu", target_feature = "crt-static"))]
    {
        use std::ffi::{c_char, c_int};
        unsafe extern "C" {
            fn __nss_configure_lookup(database: *const c_char, services: *const c_char) -> c_int;
        }
        for (database, services) in [(c"hosts", c"files dns"), (c"passwd", c"files")] {
            // SAFETY: both are static C strings, and no lookup is under way.
            unsafe { __nss_configure_lookup(database.as_ptr(), services.as_ptr()) };
        }
    }
}

/// The SDK's own STS client, which assumes a profile's role, takes its endpoint from the environment alone.
pub fn send_sts_calls_to(url: &str) {
    // SAFETY: the main thread only waits for this one, the runtime's. That starts others only for name lookups
    // and files, which come later.
    unsafe { std::env::set_var("AWS_ENDPOINT_URL_STS", url) };
}
