//! The other declarations through which a symbol is used, and which servers keep apart from it.

use std::path::PathBuf;

use super::{
    Fault,
    features::DEFINITION,
    mentions::files_with,
    overrides, symbols,
    target::Target,
    usages::Usages,
    words::{occurrences, words},
};

const CONSTRUCTORS: [&str; 3] = ["__init__", "__new__", "constructor"];
/// How many possible aliases or overrides are looked up.
pub(super) const MAX_CANDIDATES: usize = 100;

#[derive(Default)]
pub struct Relatives {
    /// Its aliases, and for a Python method those that override it or that it overrides.
    pub other_names: Vec<Target>,
    /// For a constructor, the class by whose name it is called.
    pub class: Option<Target>,
    /// The files with further candidates, past the limit.
    pub unexamined: Vec<PathBuf>,
}

pub async fn of(usages: Usages<'_>, target: &Target) -> Result<Relatives, Fault> {
    let mut relatives = Relatives::default();
    if target.name.is_empty() || !DEFINITION.is_offered(usages.view) {
        return Ok(relatives);
    }
    if CONSTRUCTORS.contains(&target.name.as_str()) {
        let symbols = symbols::of(usages.view, &target.file).await?;
        let class = symbols
            .iter()
            .rfind(|symbol| symbol.kind == "class" && symbol.span.contains(&target.offset));
        let is_declaration =
            symbols.iter().any(|symbol| symbol.name_at.abs_diff(target.offset) < target.name.len());
        relatives.class = class
            .filter(|_| is_declaration)
            .map(|class| Target::at(&target.file, target.text.clone(), class.name_at));
        return Ok(relatives);
    }
    add_aliases(usages, target, &mut relatives).await?;
    if usages.view.language_of(&target.file) == "python" {
        overrides::add(usages, target, &mut relatives).await?;
    }
    Ok(relatives)
}

/// Finds each `name as alias` in which the alias leads to the target's declaration.
async fn add_aliases(
    usages: Usages<'_>,
    target: &Target,
    relatives: &mut Relatives,
) -> Result<(), Fault> {
    let (view, phrase) = (usages.view, format!("{} as", target.name));
    let mut candidates = words_in_phrase(usages, &phrase, phrase.len() + 1).await?;
    candidates.retain(|alias| {
        let line = alias.text.line(alias.point().line).unwrap_or_default();
        // Anywhere else, `as` is a cast.
        let is_import =
            words(line).any(|word| word == "import" || word == "use") || words(line).count() == 3;
        is_import && !alias.name.is_empty() && alias.name != target.name
    });
    if candidates.is_empty() {
        return Ok(());
    }
    relatives.unexamined.extend(
        candidates
            .split_off(candidates.len().min(MAX_CANDIDATES))
            .into_iter()
            .map(|alias| alias.file),
    );
    let declared = target.ask(view, DEFINITION).await?.found;
    for alias in candidates {
        view.open(&alias.file)?;
        if alias.ask(view, DEFINITION).await?.found.iter().any(|place| declared.contains(place)) {
            relatives.other_names.push(alias);
        }
    }
    Ok(())
}

/// The word that lies `offset` bytes into each occurrence of `phrase` in the root's sources.
pub(super) async fn words_in_phrase(
    Usages { call, site, view }: Usages<'_>,
    phrase: &str,
    offset: usize,
) -> Result<Vec<Target>, Fault> {
    let mut files = files_with(call, site, &[phrase.to_owned()]).await?.files;
    files.retain(|file| file.starts_with(&site.root) && site.family.handles(file));
    let mut found = Vec::new();
    for (file, source) in files.iter().filter_map(|file| Some((file, view.source(file).ok()?))) {
        let text = source.text.as_str();
        found.extend(
            occurrences(text, phrase).map(|at| {
                Target::at(file, source.text.clone(), text.ceil_char_boundary(at + offset))
            }),
        );
    }
    Ok(found)
}
