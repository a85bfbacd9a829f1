//! Lists of places, grouped by folder and file.
