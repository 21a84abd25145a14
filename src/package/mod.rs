//! Turns a plan into what players install.
