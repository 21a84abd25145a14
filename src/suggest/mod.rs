//! Writes an effect's rule by watching it run.
