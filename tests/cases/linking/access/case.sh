# JVMS 5.3, 5.4.4: access checks at resolution. A run-time package is a package name plus a defining loader.
# The rows are in rows.txt; tests/support/Assemble.java describes their notation.
build() { assemble_rows; }
run() { java -cp . Drive; }
