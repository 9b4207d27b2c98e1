# An undeployed application left a value in a ThreadLocal of a worker thread that outlives it. The value's
# class keeps the loader reachable, and the loader keeps the weak key (JLS 12.7).

build() { pack container; pack shop; }

run() { java -cp container.jar container.Main tidy; java -cp container.jar container.Main careless; }
