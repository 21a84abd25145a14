//! The `quarterstep` command.

fn main() -> std::process::ExitCode {
    quarterstep::cli::main()
}
