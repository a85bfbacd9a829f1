//! What the search benchmark looks for.

use Kind::*;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    /// An identifier in a few files.
    Rare,
    /// An identifier in hundreds.
    Middling,
    /// An identifier in thousands.
    Common,
    Regex,
    AnyCase,
}

pub type Query = (Kind, &'static str);

pub const FIRST: &[Query] = &[
    (Rare, "tcp_v4_early_demux"),
    (Rare, "ext4_mb_new_blocks"),
    (Middling, "copy_from_user"),
    (Common, "spin_lock_irqsave"),
    (Common, "MODULE_AUTHOR"),
    (Regex, r"struct\s+file_operations\s+\w+_proc_fops"),
    (Regex, r"kvm_(set|get)_msr\w*\("),
    (AnyCase, "hugetlb_fault"),
];

/// Kept apart from tuning, as a check on it.
pub const SECOND: &[Query] = &[
    (Rare, "btrfs_qgroup_inherit"),
    (Rare, "sched_cpu_dying"),
    (Middling, "kmem_cache_alloc"),
    (Common, "mutex_unlock"),
    (Regex, r"SYSCALL_DEFINE\d\(\w*stat"),
    (Regex, r"^static int \w+_suspend_noirq"),
    (AnyCase, "watchdog_timeout"),
];

pub const NO_LITERAL: [&str; 2] = [r"[A-Z]{3}\d{7}[a-z]", r"^\s+$"];

/// Patterns that span lines: a rare one, a common one, and one with no literal.
pub const MULTILINE: [&str; 3] = [
    r"rcu_read_unlock\(\);\s+cond_resched\(\);",
    r"kfree\(\w+\);\n\s+return -ENOMEM;",
    r"\{\n{3}\s",
];

pub const GLOBS: [&str; 4] = ["*.rs", "*.c", "drivers/net/**/*.h", "**/*test*/Makefile"];

pub const SMALL: &[Query] =
    &[(Rare, "files_mentioning"), (Common, "self"), (Regex, r"fn \w+_path\(")];
