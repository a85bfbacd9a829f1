//! `read`, `edit` and `write`.

use super::Entry;

pub(super) fn entries() -> Vec<Entry> {
    Vec::new()
}
