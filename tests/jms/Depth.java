// How many messages a queue holds, as the broker shows them to a browser.

import java.util.Collections;
import java.util.concurrent.atomic.AtomicInteger;
import javax.jms.JMSException;
import javax.jms.Queue;
import javax.jms.Session;
import org.apache.activemq.ActiveMQConnection;
import org.apache.activemq.command.MessageDispatch;
import org.apache.activemq.transport.DefaultTransportListener;

class Depth {
    // The client's enumeration asks for a message and then whether the end has come, and so misses
    // those that arrive between the two. They are counted as they come off the wire instead.
    static int of(ActiveMQConnection connection, Queue queue) throws JMSException {
        var count = new AtomicInteger();
        var counter = new DefaultTransportListener() {
            @Override
            public void onCommand(Object command) {
                if (command instanceof MessageDispatch sent && sent.getMessage() != null) count.incrementAndGet();
            }
        };
        connection.addTransportListener(counter);
        var session = connection.createSession(false, Session.AUTO_ACKNOWLEDGE);
        java.util.Enumeration<?> messages = session.createBrowser(queue).getEnumeration();
        Collections.list(messages);
        session.close();
        connection.removeTransportListener(counter);
        return count.get();
    }
}
