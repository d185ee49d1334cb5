package fixvenue;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** All that survives a restart. Use it only inside a transaction of the {@link Outbox}. */
final class State {
    private final List<Order> orders = new ArrayList<>();
    private final Map<String, Integer> numberByClOrdId = new HashMap<>();
    private final Map<String, Market> markets = new HashMap<>();
    private final Map<String, Integer> arrivals = new HashMap<>();
    private final Journal journal;

    /** Ids hold the start time, so they do not recur even if the data directory is lost. */
    private final String idPrefix = Long.toString(System.currentTimeMillis(), Character.MAX_RADIX) + "-";
    private long lastId;

    private final Set<Order> changedOrders = new LinkedHashSet<>();
    private Market changedMarket;
    private String arrival;

    State(Path journalFile) throws IOException {
        journal = new Journal(journalFile, this::replay);
    }

    List<Order> orders() {
        return orders;
    }

    /** The newest order for which this ClOrdID was ever accepted, or null. */
    Order find(String clOrdId) {
        Integer number = numberByClOrdId.get(clOrdId);
        return number == null ? null : orders.get(number);
    }

    Market market(String symbol) {
        return markets.computeIfAbsent(symbol, Market::initial);
    }

    Map<String, Integer> arrivals() {
        return arrivals;
    }

    String newExecId() {
        return "E" + idPrefix + ++lastId;
    }

    void add(Order order) {
        order.number = orders.size();
        order.orderId = "O" + idPrefix + ++lastId;
        changed(order);
    }

    void changed(Order order) {
        index(order);
        changedOrders.add(order);
    }

    void setMarket(Market market) {
        markets.put(market.symbol(), market);
        changedMarket = market;
    }

    void countArrival(String clOrdId) {
        arrivals.merge(clOrdId, 1, Integer::sum);
        arrival = clOrdId;
    }

    void commit() {
        if (arrival != null || changedMarket != null || !changedOrders.isEmpty()) {
            journal.append(new Journal.Entry(arrival, changedMarket, changedOrders));
            arrival = null;
            changedMarket = null;
            changedOrders.clear();
        }
    }

    private void replay(Journal.Entry entry) {
        if (entry.arrival() != null) {
            arrivals.merge(entry.arrival(), 1, Integer::sum);
        }
        if (entry.market() != null) {
            markets.put(entry.market().symbol(), entry.market());
        }
        entry.orders().forEach(this::index);
    }

    private void index(Order order) {
        if (order.number == orders.size()) {
            orders.add(order);
        } else {
            orders.set(order.number, order);
        }
        order.clOrdIds.forEach(clOrdId -> numberByClOrdId.merge(clOrdId, order.number, Math::max));
    }
}
