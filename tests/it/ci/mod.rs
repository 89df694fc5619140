//! CI events and accepting findings.
