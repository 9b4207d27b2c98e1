# Tomcat deploys, serves and undeploys a web application again and again, and its loaders must all be collected.
# jdk: 11+
J=${JARS:-/usr/share/java}
LIBS=$J/tomcat10-embed-core.jar:$J/tomcat10-annotations-api.jar
build() {
    javac -cp "$LIBS" -d out Redeploy.java
    javac -cp "$LIBS" -d shop/WEB-INF/classes Basket.java
}
run() { java -cp "out:$LIBS" Redeploy "${1:-20}"; }
