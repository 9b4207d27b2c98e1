# Jython compiles its site modules and prints a list. Needs Debian's jython.
ARGS=(-Dpython.home=/usr/share/jython -jar "${JARS:-/usr/share/java}/jython.jar" -c 'print([n * n for n in range(4)])')
build() { :; }
run() { java "${ARGS[@]}"; }
