# Tomcat deploys, serves and undeploys a web application again and again, and its loaders must be collected. It then
# answers every request rightly, while collections are forced and what its code has assumed keeps changing.
# jdk: 11+
J=${JARS:-/usr/share/java}
LIBS=$J/tomcat10-embed-core.jar:$J/tomcat10-annotations-api.jar
build() {
    javac -cp "$LIBS" -d out Loopback.java Redeploy.java Load.java
    javac -cp "$LIBS" -d shop/WEB-INF/classes Basket.java
}
serve() { java -cp "out:$LIBS" "$@"; }
run() { serve Redeploy 20 && serve Load 2; }
