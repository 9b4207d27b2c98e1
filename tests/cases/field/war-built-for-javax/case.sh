# A library in a WAR implements a javax.servlet interface, and Tomcat 10 supplies only jakarta.servlet.
# The error names the interface, but not the jar that wants it. Tomcat runs here with no connector.
# jdk: 17+

TOMCAT=${JARS:-/usr/share/java}/tomcat10-embed-core.jar:${JARS:-/usr/share/java}/tomcat10-annotations-api.jar

build() {
  pack old-api; pack metrics-2.1 old-api.jar; pack container "$TOMCAT"
  mkdir -p war/WEB-INF/lib; mv metrics-2.1.jar war/WEB-INF/lib; cp web.xml war/WEB-INF
  jar cf maps.war -C war .
  rm -r war old-api.jar out
}

run() { java -cp "container.jar:$TOMCAT" container.Main maps.war; }
