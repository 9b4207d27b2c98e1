# Groovy compiles and runs an expression with a closure. Needs Debian's groovy.
GROOVY=/usr/share/groovy
ARGS=(-cp "$(echo "$GROOVY"/lib/groovy-[0-9]*.jar)" "-Dgroovy.home=$GROOVY" -Dtools.jar=none
    org.codehaus.groovy.tools.GroovyStarter --main groovy.ui.GroovyMain --conf "$GROOVY/conf/groovy-starter.conf"
    -e 'println((1..3).collect { it * it })')
build() { :; }
run() { java "${ARGS[@]}"; }
