//! Every kind of repository gives the verdict of a plain clone.
