//! Wording that several tools share.

pub mod grouped;

/// `1 file`, `2 files`, `3 matches`.
pub fn counted(count: usize, noun: &str) -> String {
    let ending = match count {
        1 => "",
        _ if noun.ends_with("ch") => "es",
        _ => "s",
    };
    format!("{count} {noun}{ending}")
}
