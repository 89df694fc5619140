//! Decides which fact before the change is which fact after it.
