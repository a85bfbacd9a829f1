//! The other names that imports give a symbol, as in `total as add_up`.

use super::{
    Fault,
    features::DEFINITION,
    mentions::texts_with,
    modules::module_name,
    relatives::Relatives,
    target::Target,
    usages::Usages,
    words::{line_comment, occurrences, words},
};

/// What follows the name in a file that is worth reading. Some authors align their `as`.
const SEQUELS: [&str; 4] = [" as", "  as", "  ", "\tas"];

/// Adds each alias that leads to the target's declaration.
pub async fn add(
    usages: Usages<'_>,
    target: &Target,
    relatives: &mut Relatives,
) -> Result<(), Fault> {
    let view = usages.view;
    let mut candidates = aliases_of(usages, &target.name).await?;
    if is_default_export(target) {
        let module = module_name(&target.file).unwrap_or_default();
        let names_module = |alias: &Target| {
            let source = alias.text.as_str()[alias.offset..].split(['"', '\'']).nth(1);
            source.is_some_and(|source| occurrences(source, &module).next().is_some())
        };
        candidates.extend(aliases_of(usages, "default").await?.into_iter().filter(names_module));
    }
    candidates.retain(|alias| !["", "default", &target.name].contains(&&*alias.name));
    if candidates.is_empty() {
        return Ok(());
    }
    relatives.cut_short(&mut candidates, |alias| alias.file);
    let declared = target.ask(view, DEFINITION).await?.found;
    for alias in candidates {
        view.open(&alias.file)?;
        if alias.ask(view, DEFINITION).await?.found.iter().any(|place| declared.contains(place)) {
            relatives.other_names.push(alias);
        }
    }
    Ok(())
}

async fn aliases_of(usages: Usages<'_>, name: &str) -> Result<Vec<Target>, Fault> {
    let mut aliases = Vec::new();
    for (file, text) in texts_with(usages, &SEQUELS.map(|sequel| format!("{name}{sequel}"))).await?
    {
        let offsets = imported_as(text.as_str(), name, usages.view.language_of(&file));
        aliases.extend(offsets.map(|offset| Target::at(&file, text.clone(), offset)));
    }
    Ok(aliases)
}

fn is_default_export(target: &Target) -> bool {
    let text = target.text.as_str();
    let exported = occurrences(text, "export default").map(|at| words(&text[at..]).take(5));
    exported.flatten().any(|word| word == target.name)
}

/// The offset of the word after each `name as` that may be in an import, and so is no cast.
fn imported_as<'a>(text: &'a str, name: &'a str, language: &str) -> impl Iterator<Item = usize> {
    let comment = line_comment(language);
    occurrences(text, name).filter_map(move |at| {
        let rest = text[at + name.len()..].trim_start().strip_prefix("as")?;
        let alias = Some(rest.trim_start()).filter(|alias| alias.len() < rest.len())?;
        may_be_in_import(&text[..at], comment).then_some(text.len() - alias.len())
    })
}

/// Whether only a list of names lies between the end of `before` and an importing word.
fn may_be_in_import(before: &str, comment: &str) -> bool {
    let starts_line = before.trim_end_matches([' ', '\t']).ends_with(['\n', '\r']);
    let statements = before.rsplit(['\n', '\r']).map(|line| {
        let code = line.split(comment).next().unwrap_or_default();
        code.rsplit_once([';', '=', ')']).map_or((code, false), |(_, last)| (last, true))
    });
    for (code, is_first) in statements {
        if words(code).any(|word| ["export", "import", "use"].contains(&word)) {
            return true;
        } else if is_first {
            break;
        }
    }
    // A block comment within a list can hold anything.
    starts_line
}

#[cfg(test)]
mod tests {
    #[test]
    fn an_alias_is_found_in_any_layout_and_a_cast_is_not() {
        let count = |text, language| super::imported_as(text, "n", language).count();
        for import in [
            "from m import n as k",
            "from m import (\n    a as b, n   as k,  # noqa\n)",
            "from m import (  # f(x);\r\n    a,\r\n    b, n as k)",
            "from m import a, \\\n    b, n as k",
        ] {
            assert_eq!(count(import, "python"), 1, "{import}");
        }
        for import in
            ["export { n as k }", "import {\n  /** f(x) */\n  n as k,\n}", "use m::{a::n as k};"]
        {
            assert_eq!(count(import, "typescript"), 1, "{import}");
        }
        for cast in ["export const k = n as K;", "use m;\nfn f() { g(n as u8) }", "import n ascii"]
        {
            assert_eq!(count(cast, "typescript"), 0, "{cast}");
        }
    }
}
