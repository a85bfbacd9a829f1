//! Files that cannot name a symbol do not make an answer incomplete.

use serde_json::json;

use crate::{
    fixtures::GOPLS,
    support::{assert_has, assert_whole},
};

#[test]
fn an_unexported_go_name_is_looked_for_only_in_its_folder() {
    let project = GOPLS.start_with(&[
        ("tax/tax.go", "package tax\n\nvar Rate = 1\n"),
        ("disk/use_plan9.go", "package disk\n\nimport \"shop/tax\"\n\nvar total = tax.Rate\n"),
    ]);
    assert_whole(&project.references());
    for (line, symbol) in [(1, "tax"), (3, "Rate")] {
        let found =
            project.lsp("references", "tax/tax.go", json!({ "line": line, "symbol": symbol }));
        assert_has(&found, &["incomplete", "disk/use_plan9.go"]);
    }
}
