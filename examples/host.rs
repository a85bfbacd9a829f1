//! A host that embeds Bifrost: it writes, reads, edits, searches and asks a language server.
//!
//! `cargo run --example host --no-default-features` works in a scratch folder, and needs a Python
//! language server for its last step.

use bifrost::{
    Bifrost, Options,
    tools::{Edit, Grep, Listing, Lsp, LspOperation, Read, Report, Write},
};

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let project = tempfile::tempdir()?;
    let bifrost =
        Bifrost::start(Options { launch_dir: Some(project.path().into()), ..Options::default() })
            .await?;

    let content = "def total():\n    return 1\n\n\nprint(total())\n".into();
    bifrost.call().run(Write { path: "cart.py".into(), content, ..Write::default() }).await?;
    let read = bifrost.call().run(Read { path: "cart.py".into(), ..Read::default() }).await?;

    // A result is data, and also renders to the text that an agent gets.
    let patch = format!("[cart.py#{}]\nPUT 2.=2:\n+    return 2\n", read.tag);
    let edited = bifrost.call().run(Edit { patch: Some(patch), ..Edit::default() }).await?;
    println!("{}", edited.text());
    println!("{}", edited.files[0].diff.as_deref().unwrap_or_default());

    let found =
        bifrost.call().run(Grep { pattern: r"return \d".into(), ..Grep::default() }).await?;
    println!("found in {} file", found.total_files);

    let question = Lsp {
        operation: LspOperation::References,
        file_path: "cart.py".into(),
        symbol: Some("total".into()),
        ..Lsp::default()
    };
    for answer in bifrost.call().run(question).await?.answers {
        if let Listing::Places(places) = answer.listing {
            places
                .items
                .iter()
                .for_each(|place| println!("{}:{} {}", place.path, place.point, place.text));
        }
    }
    bifrost.shut_down().await;
    Ok(())
}
