//! Turns Opik traces into agent memory and moves memories between stores, with no I/O of its own.
