# Tomcat answers every request rightly, while collections are forced and what its code has assumed keeps changing.
# jdk: 11+
J=${JARS:-/usr/share/java}
LIBS=$J/tomcat10-embed-core.jar:$J/tomcat10-annotations-api.jar
build() { javac -nowarn -cp "$LIBS" -d out Load.java; }
run() { java -cp "out:$LIBS" Load "${1:-2}"; }
