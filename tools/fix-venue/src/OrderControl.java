package fixvenue;

import java.math.BigDecimal;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.function.BiConsumer;
import java.util.function.BiFunction;
import java.util.stream.Stream;

/** The control API's routes for prices and orders. */
final class OrderControl {
    private record PriceChange(String symbol, BigDecimal price, BigDecimal available, boolean silent) { }

    /** The body of any action on an order. */
    private record Arguments(String execId, BigDecimal quantity, BigDecimal price, BigDecimal fee, boolean silent) { }

    private final State state;
    private final Outbox outbox;
    private final Matching matching;
    private final OrderEntry entry;

    OrderControl(State state, Outbox outbox, Matching matching, OrderEntry entry) {
        this.state = state;
        this.outbox = outbox;
        this.matching = matching;
        this.entry = entry;
    }

    void addTo(ControlServer server) {
        server.add("GET /orders",
                request -> outbox.call(false, () -> state.orders().stream().map(OrderView::of).toList()));
        server.add("GET /orders/{id}", request -> outbox.call(false, () -> OrderView.of(find(request.id()))));
        server.add("GET /arrivals", request -> outbox.call(false, () -> new HashMap<>(state.arrivals())));
        server.add("POST /price", request -> setPrice(request.read(PriceChange.class)));
        server.add("POST /release", request -> release());
        server.add("POST /orders/{id}/fill", onTrades(this::fill));
        server.add("POST /orders/{id}/bust", onTrades((order, given) -> matching.bust(order, trade(order, given))));
        server.add("POST /orders/{id}/correct", onTrades(this::correct));
        server.add("POST /orders/{id}/restate", onOpenOrder(this::restate));
        server.add("POST /orders/{id}/cancel", onOpenOrder((order, given) -> matching.cancel(order)));
        server.add("POST /orders/{id}/expire", onOpenOrder((order, given) -> matching.expire(order)));
        server.add("POST /orders/{id}/reject", onOpenOrder((order, given) -> matching.reject(order, "rejected late")));
        server.add("POST /orders/{id}/done-for-day", onOpenOrder((order, given) -> matching.endDay(order)));
    }

    private Object setPrice(PriceChange change) {
        Refusal.unless(change.symbol() != null, "symbol is required");
        Refusal.unless(change.price() == null || isPositive(change.price()), "price must be positive");
        Refusal.unless(change.available() == null || change.available().signum() >= 0, "available is negative");
        outbox.transact(change.silent(), () -> {
            BigDecimal price = Objects.requireNonNullElse(change.price(), state.market(change.symbol()).price());
            matching.setMarket(new Market(change.symbol(), price, change.available()));
        });
        return ControlServer.DONE;
    }

    private Object release() {
        outbox.transact(false, () -> {
            outbox.release();
            entry.actOnPending();
        });
        return ControlServer.DONE;
    }

    private String fill(Order order, Arguments given) {
        requireQuantityAndPrice(given);
        return matching.fill(order, given.quantity(), given.price(), given.fee());
    }

    private String correct(Order order, Arguments given) {
        requireQuantityAndPrice(given);
        return matching.correct(order, trade(order, given), given.quantity(), given.price(), given.fee());
    }

    private void restate(Order order, Arguments given) {
        Refusal.unless(Stream.of(given.quantity(), given.price()).allMatch(n -> n == null || isPositive(n)),
                "quantity and price must be positive");
        matching.restate(order, given.quantity(), given.price());
    }

    /** For an action that works in any status, and returns an ExecID. */
    private ControlServer.Handler onTrades(BiFunction<Order, Arguments, String> action) {
        return request -> {
            Arguments given = request.read(Arguments.class);
            return Map.of("exec_id", outbox.call(given.silent(), () -> action.apply(find(request.id()), given)));
        };
    }

    private ControlServer.Handler onOpenOrder(BiConsumer<Order, Arguments> action) {
        return request -> {
            Arguments given = request.read(Arguments.class);
            outbox.transact(given.silent(), () -> {
                Order order = find(request.id());
                if (!order.isOpen()) {
                    throw new Refusal(409, "the order is closed");
                }
                action.accept(order, given);
            });
            return ControlServer.DONE;
        };
    }

    private Order find(String clOrdId) {
        Order order = state.find(clOrdId);
        if (order == null) {
            throw new Refusal(404, "no such order");
        }
        return order;
    }

    private static Trade trade(Order order, Arguments given) {
        return order.trades.stream().filter(trade -> trade.execId().equals(given.execId())).findAny()
                .orElseThrow(() -> new Refusal(404, "the order has no trade with this exec_id"));
    }

    private static void requireQuantityAndPrice(Arguments given) {
        Refusal.unless(isPositive(given.quantity()) && isPositive(given.price()),
                "quantity and price must be positive");
    }

    private static boolean isPositive(BigDecimal value) {
        return value != null && value.signum() > 0;
    }
}
