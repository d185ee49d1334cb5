package fixvenue;

import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.Comparator;
import java.util.Objects;
import java.util.PriorityQueue;
import java.util.Queue;
import quickfix.Message;
import quickfix.field.ExecType;
import quickfix.field.TimeInForce;

/** Trades and closes orders. There is no book: an order trades at its symbol's one price. */
final class Matching {
    private static final int QUANTITY_PLACES = 8;

    private record Expiry(long millis, Order order) { }

    private final State state;
    private final Outbox outbox;
    private final Reports reports;
    private final BigDecimal feeRate;
    private final Queue<Expiry> expiries = new PriorityQueue<>(Comparator.comparingLong(Expiry::millis));

    Matching(State state, Outbox outbox, Reports reports, BigDecimal feeRate) {
        this.state = state;
        this.outbox = outbox;
        this.reports = reports;
        this.feeRate = feeRate;
        state.orders().forEach(this::watchExpiry);
    }

    /** Starts to work an order that was just accepted or replaced. */
    void work(Order order) {
        match(order);
        watchExpiry(order);
    }

    void setMarket(Market market) {
        state.setMarket(market);
        state.orders().stream().filter(order -> order.acknowledged && order.symbol.equals(market.symbol()))
                .forEach(this::match);
    }

    /** The order's quantity under these terms. What is left of a cash quantity is spent at the symbol's price. */
    BigDecimal quantityUnder(Order order, Terms terms) {
        if (terms.cashQuantity() == null) {
            return Objects.requireNonNullElse(terms.quantity(), BigDecimal.ZERO);
        }
        BigDecimal cashLeft = terms.cashQuantity().subtract(order.notional());
        return order.cumQty()
                .add(cashLeft.divide(state.market(order.symbol).price(), QUANTITY_PLACES, RoundingMode.DOWN));
    }

    boolean isMarketable(Order order, Terms terms) {
        return !terms.hasLimit() || compareToMarket(order, terms.price()) >= 0;
    }

    /** A null fee is taken from the fee rate. Returns the ExecID, as do bust and correct. */
    String fill(Order order, BigDecimal quantity, BigDecimal price, BigDecimal fee) {
        Trade trade = newTrade(quantity, price, fee);
        order.trades.add(trade);
        report(order, reports.trade(order, trade));
        return trade.execId();
    }

    String bust(Order order, Trade trade) {
        String execId = state.newExecId();
        order.trades.remove(trade);
        report(order, reports.bust(order, trade, execId));
        return execId;
    }

    String correct(Order order, Trade old, BigDecimal quantity, BigDecimal price, BigDecimal fee) {
        Trade trade = newTrade(quantity, price, fee);
        order.trades.set(order.trades.indexOf(old), trade);
        report(order, reports.correction(order, old, trade));
        return trade.execId();
    }

    void restate(Order order, BigDecimal quantity, BigDecimal price) {
        order.terms = order.terms.restated(quantity, price);
        order.quantity = Objects.requireNonNullElse(quantity, order.quantity);
        report(order, reports.restated(order));
    }

    void cancel(Order order) {
        order.closedAs = Status.CANCELED;
        report(order, reports.event(order, ExecType.CANCELED));
    }

    void cancelAll() {
        state.orders().stream().filter(Order::isOpen).forEach(this::cancel);
    }

    void expire(Order order) {
        order.closedAs = Status.EXPIRED;
        report(order, reports.event(order, ExecType.EXPIRED));
    }

    void expireDue() {
        while (!expiries.isEmpty() && expiries.peek().millis() <= System.currentTimeMillis()) {
            Order order = expiries.remove().order();
            // A replace may have moved the time.
            if (order.isOpen() && order.terms.hasExpired()) {
                expire(order);
            }
        }
    }

    void reject(Order order, String text) {
        order.closedAs = Status.REJECTED;
        report(order, reports.rejected(order, text));
    }

    void endDay(Order order) {
        if (order.terms.timeInForce() != TimeInForce.GOOD_TILL_CANCEL) {
            order.closedAs = Status.DONE_FOR_DAY;
        }
        report(order, reports.doneForDay(order));
    }

    private void match(Order order) {
        Terms terms = order.terms;
        if (!order.isOpen()) {
            return;
        }
        if (terms.hasStop() && !order.triggered) {
            if (compareToMarket(order, terms.stopPrice()) > 0) {
                return;
            }
            order.triggered = true;
            state.changed(order);
        }
        if (isMarketable(order, terms)) {
            takeAvailable(order);
        }
        if (terms.isImmediate() && order.isOpen()) {
            cancel(order);
        }
    }

    private void takeAvailable(Order order) {
        Market market = state.market(order.symbol);
        BigDecimal total = quantityUnder(order, order.terms);
        BigDecimal wanted = total.subtract(order.cumQty());
        BigDecimal quantity = market.available() == null ? wanted : wanted.min(market.available());
        boolean killed = order.terms.timeInForce() == TimeInForce.FILL_OR_KILL && quantity.compareTo(wanted) < 0;
        if (quantity.signum() > 0 && !killed) {
            order.quantity = total;
            fill(order, quantity, market.price(), null);
        }
    }

    /** Positive if the price is above the symbol's for a buy, or below it for a sell. */
    private int compareToMarket(Order order, BigDecimal price) {
        int comparison = price.compareTo(state.market(order.symbol).price());
        return order.isBuy() ? comparison : -comparison;
    }

    private Trade newTrade(BigDecimal quantity, BigDecimal price, BigDecimal fee) {
        BigDecimal charged = fee != null || feeRate == null ? fee : quantity.multiply(price).multiply(feeRate);
        return new Trade(state.newExecId(), quantity, price, charged);
    }

    private void watchExpiry(Order order) {
        if (order.terms.expireMillis() != null && order.closedAs == null) {
            expiries.add(new Expiry(order.terms.expireMillis(), order));
        }
    }

    private void report(Order order, Message report) {
        state.changed(order);
        outbox.queue(report);
    }
}
