# JVMS 4, 4.10: class files that javac never writes but other compilers and obfuscators do. All must
# be accepted, and behave as the instructions say.
# The rows are in rows.txt; tests/support/Assemble.java describes their notation.
build() { assemble_rows; }
run() { java -cp . Drive; }
