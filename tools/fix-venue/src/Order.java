package fixvenue;

import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import quickfix.field.Side;

/** An order, as the journal stores it. Totals come from the trades, so a bust or correction cannot skew them. */
final class Order {
    /** Its place in the order of arrival. */
    int number;
    String orderId;
    /** The ClOrdIDs that were accepted for it, oldest first. */
    List<String> clOrdIds = new ArrayList<>(1);
    String account;
    String symbol;
    char side;
    Terms terms;
    /** The terms' quantity, or what their cash quantity buys. */
    BigDecimal quantity;
    List<Trade> trades = new ArrayList<>(0);
    boolean acknowledged;
    boolean triggered;
    /** How it was closed, other than by filling, or null. */
    Status closedAs;
    /** A cancel or replace that waits for a release. Like that request, it does not survive a restart. */
    transient Status pending;

    String clOrdId() {
        return clOrdIds.get(clOrdIds.size() - 1);
    }

    boolean isBuy() {
        return side == Side.BUY;
    }

    boolean isOpen() {
        return closedAs == null && cumQty().compareTo(quantity) < 0;
    }

    Status status() {
        if (!isOpen()) {
            return closedAs == null ? Status.FILLED : closedAs;
        }
        if (pending != null) {
            return pending;
        }
        if (!trades.isEmpty()) {
            return Status.PARTIALLY_FILLED;
        }
        return acknowledged ? Status.NEW : Status.PENDING_NEW;
    }

    BigDecimal cumQty() {
        return sum(Trade::quantity);
    }

    BigDecimal leavesQty() {
        return isOpen() ? quantity.subtract(cumQty()) : BigDecimal.ZERO;
    }

    BigDecimal notional() {
        return sum(Trade::notional);
    }

    BigDecimal fees() {
        return sum(trade -> trade.fee() == null ? BigDecimal.ZERO : trade.fee());
    }

    /** Rounded on purpose, as at real venues: a client that books CumQty x AvgPx gets the wrong notional. */
    BigDecimal avgPx() {
        if (trades.isEmpty()) {
            return BigDecimal.ZERO;
        }
        int places = trades.stream().mapToInt(trade -> trade.price().stripTrailingZeros().scale()).reduce(0, Math::max);
        return notional().divide(cumQty(), places + 2, RoundingMode.HALF_UP);
    }

    String quoteCurrency() {
        int separator = Math.max(symbol.lastIndexOf('-'), symbol.lastIndexOf('/'));
        return separator < 0 || separator == symbol.length() - 1 ? "USD" : symbol.substring(separator + 1);
    }

    private BigDecimal sum(Function<Trade, BigDecimal> part) {
        BigDecimal total = BigDecimal.ZERO;
        for (Trade trade : trades) {
            total = total.add(part.apply(trade));
        }
        return total;
    }
}
