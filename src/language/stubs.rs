//! A Python declaration and its twin in a `.pyi` stub, which servers take for two symbols.

use std::path::{Path, PathBuf};

use bifrost_actors::backend::View;

use super::{
    Fault, members,
    symbols::{self, Symbol},
    target::Target,
};

/// The declarations of that name in a module and in the stub beside it, if there are both.
pub async fn twins(view: &View, declared: &Target) -> Result<Vec<Target>, Fault> {
    let mut twins = Vec::new();
    let Some(twin) = twin_of(&declared.file) else { return Ok(twins) };
    let mut own = members::of(view, &declared.file, &declared.name).await?;
    own.retain(|member| member.name.is_at(declared));
    if let Some(own) = own.pop() {
        view.open(&twin)?;
        let mut members = members::of(view, &twin, &declared.name).await?;
        members.retain(|member| member.class_name == own.class_name);
        return Ok(members.into_iter().map(|member| member.name).chain([own.name]).collect());
    }
    let offset = declared.offset;
    let is_def = declared.text.as_str()[..offset].ends_with("def ");
    let outline = symbols::of(view, &declared.file).await?;
    // Of overloads, an outline may hold only the last.
    let named = outline.iter().filter(|symbol| symbol.name == declared.name);
    let is_declared = |symbol: &&Symbol| symbol.name_at == offset || symbol.is_callable() && is_def;
    let Some(own) = named.filter(is_declared).find(|symbol| symbol.name_at >= offset) else {
        return Ok(twins);
    };
    for file in [&declared.file, &twin] {
        let text = view.open(file)?;
        let outline = symbols::of(view, file).await?;
        let same = outline
            .iter()
            .filter(|symbol| symbol.name == own.name && symbol.containers == own.containers);
        twins.extend(same.map(|symbol| Target::at(file, text.clone(), symbol.name_at)));
    }
    Ok(twins)
}

fn twin_of(file: &Path) -> Option<PathBuf> {
    let twin = file.with_extension(if file.extension()? == "pyi" { "py" } else { "pyi" });
    twin.is_file().then_some(twin)
}
