# JVMS 5.4.4, 4.7.28-29: private access needs a host and a member that name each other, in one run-time
# package. The host is loaded only when such an access is checked.
# jdk: 17+
# The rows are in rows.txt; tests/support/Assemble.java describes their notation.
build() { assemble_rows; }
run() { java -cp . Drive; }
