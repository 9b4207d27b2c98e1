//! Folders, jars and the JDK image.
