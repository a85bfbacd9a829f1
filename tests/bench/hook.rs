//! The hook, from starting the process to its exit.

use std::process::Command;

use serde_json::json;

use crate::{
    measure::{figure, median, timed},
    support::{Ran, Sandbox},
};

pub fn run() {
    let sandbox = Sandbox::new(&[("src/m.c", "int a;\n")]);
    for arguments in [["init", "-q"], ["add", "."]] {
        Ran::of(Command::new("git").args(arguments).current_dir(&sandbox.dir)).ok();
    }
    let heredoc =
        format!("cat > src/m.c <<'EOF'\n{}EOF", "int f(void) { return 1; }\n".repeat(400));
    for (case, tool, input, flagged) in [
        ("Read of a text file", "Read", json!({"file_path": "src/m.c"}), true),
        ("A command that passes", "Bash", json!({"command": "cargo test 2>&1 | tail -5"}), false),
        ("sed -i", "Bash", json!({"command": "cd src && sed -i s/a/b/ m.c"}), true),
        ("400-line heredoc onto a tracked file", "Bash", json!({"command": heredoc}), true),
    ] {
        let event = json!({"cwd": sandbox.dir, "tool_name": tool, "tool_input": input}).to_string();
        let once = |_| {
            let (ms, ran) =
                timed(|| sandbox.run_with_input(&["hook", "route-edits", "--soft"], &event));
            assert_eq!(ran.ok().contains("additionalContext"), flagged, "{case}");
            ms
        };
        figure(case, median((0..51).map(once).collect()), "ms", Some(10.0));
    }
}
