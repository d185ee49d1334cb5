"""Trades through a generated client. scripts/test-generated-client makes the package `ledger`, and runs this."""

import os

from ledger import AuthenticatedClient
from ledger.api.ledger import get_intent, list_fills, submit_intent
from ledger.models import (
    Cancel,
    CancelKind,
    FillKind,
    FillsReply,
    Intent,
    OrderType,
    Payload,
    Place,
    Problem,
    ProblemCode,
    Side,
    State,
)

client = AuthenticatedClient(os.environ["API_URL"], token=os.environ["API_KEY"])


def buy(intent_id: str, price: str) -> Place:
    return Place(
        intent_id=intent_id,
        account="demo",
        instrument="BTC-USD",
        side=Side.BUY,
        order_type=OrderType.LIMIT,
        quantity="0.5",
        price=price,
    )


def submit(body: Place | Cancel) -> Intent:
    intent = submit_intent.sync(client=client, body=body, prefer="wait=20")
    assert isinstance(intent, Intent), intent
    return intent


def read(intent_id: str) -> Intent:
    intent = get_intent.sync(intent_id, client=client)
    assert isinstance(intent, Intent), intent
    return intent


def fill_an_order() -> None:
    order = submit(buy("python-fill", "65000"))
    assert order.state == State.VENUE_CONFIRMED_FILLED, order

    payload = read("python-fill").payload
    assert isinstance(payload, Payload), payload
    assert (payload.order_type, payload.price) == (OrderType.LIMIT, "65000"), payload

    page = list_fills.sync(client=client, account="demo", instrument="BTC-USD")
    assert isinstance(page, FillsReply), page
    [fill] = [fill for fill in page.fills if fill.ref == order.ref]
    assert (fill.kind, fill.quantity, fill.price) == (FillKind.TRADE, "0.5", "64000"), fill


def cancel_an_order() -> None:
    order = submit(buy("python-bid", "60000"))
    assert order.state == State.VENUE_CONFIRMED_LIVE, order

    conflict = submit_intent.sync(client=client, body=buy("python-bid", "60001"))
    assert isinstance(conflict, Problem), conflict
    assert conflict.code == ProblemCode.PAYLOAD_CONFLICT, conflict

    submit(Cancel(kind=CancelKind.CANCEL, intent_id="python-undo", target="python-bid"))
    assert read("python-bid").state == State.VENUE_CONFIRMED_CANCELED


fill_an_order()
cancel_an_order()
print("The Python client placed an order, read its payload and its fill, and canceled another.")
