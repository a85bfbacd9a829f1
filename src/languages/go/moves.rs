//! Keeps Go's import paths right when a package's folder moves.

use std::{path::Path, sync::Arc};

use super::Go;
use crate::{
    languages::{
        Document,
        moves::{Doubt, Edit, Mover, Relocation, Sources, specifier_span, way},
    },
    syntax::Import,
};

impl Mover for Go {
    fn follow(
        &self,
        sources: &Sources,
        documents: &[Arc<Document>],
        relocation: &Relocation,
    ) -> Result<Vec<Vec<Edit>>, Doubt> {
        let edit = |document: &Document, import: &Import| {
            let files = sources.files(document, import);
            let package = files.first()?.parent()?;
            let module = package.ancestors().find(|folder| folder.join("go.mod").is_file())?;
            let (before, after) =
                (way(module, package), way(&relocation.apply(module), &relocation.apply(package)));
            let name = import.module.strip_suffix(&before).filter(|_| before != after)?;
            Some((
                specifier_span(document, import)?,
                format!("{name}{after}").trim_end_matches('/').to_owned(),
            ))
        };
        let is_lost = |document: &Document, import: &Import| {
            sources.files(document, import).first().is_some_and(|file| {
                can_import(&document.file, file)
                    && !can_import(&relocation.apply(&document.file), &relocation.apply(file))
            })
        };
        let edits = |document: &Arc<Document>| {
            if let Some(import) = document.facts.imports.iter().find(|it| is_lost(document, it)) {
                let importer = way(&sources.tree, &document.file);
                return Err(format!("`internal` would keep {importer} from {}", import.module));
            }
            let edits: Vec<Edit> =
                document.facts.imports.iter().filter_map(|it| edit(document, it)).collect();
            match edits.iter().any(|(_, path)| path.contains("..")) {
                true => Err("the package would leave its module".to_owned()),
                false => Ok(edits),
            }
        };
        documents.iter().map(edits).collect()
    }
}

/// What lies in a folder called `internal` is only for the code under that folder's parent.
fn can_import(importer: &Path, file: &Path) -> bool {
    let internal = file.ancestors().find(|folder| folder.ends_with("internal"));
    internal.and_then(Path::parent).is_none_or(|owner| importer.starts_with(owner))
}
