# JVMS 4.8, 5.3.5: a malformed class file is refused when it is loaded, with ClassFormatError or
# UnsupportedClassVersionError, before any of it is linked.
# The rows are in rows.txt; tests/support/Assemble.java describes their notation.
build() { assemble_rows; }
run() { java -cp . Drive; }
