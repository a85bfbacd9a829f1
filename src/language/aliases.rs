//! The other names that imports give a symbol, as in `total as add_up`.

use super::{
    Fault,
    features::DEFINITION,
    mentions::texts_with,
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
    let phrases = SEQUELS.map(|sequel| format!("{}{sequel}", target.name));
    let mut candidates = Vec::new();
    for (file, text) in texts_with(usages, &phrases).await? {
        let offsets = imported_as(text.as_str(), &target.name, view.language_of(&file));
        let aliases = offsets.map(|offset| Target::at(&file, text.clone(), offset));
        candidates.extend(aliases.filter(|alias| !["", &target.name].contains(&&*alias.name)));
    }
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
