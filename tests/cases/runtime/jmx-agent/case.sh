# The JMX agent serves a client in another process.
build() { javac Broker.java Client.java; }

run() { java -cp . Client; }
