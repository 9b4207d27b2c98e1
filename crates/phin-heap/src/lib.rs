//! Objects, allocation and collection.
