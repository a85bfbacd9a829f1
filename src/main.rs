fn main() -> std::process::ExitCode {
    bifrost::cli::main()
}
