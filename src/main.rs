//! The `quarterstep` command.

/// Planning and verifying make many small allocations, which this does faster than the system's allocator.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    quarterstep::cli::main()
}
