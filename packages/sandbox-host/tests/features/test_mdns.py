"""An odd record from the network costs neither main nor a child the others."""

from zeroconf import DNSAddress, DNSIncoming, DNSNsec, DNSPointer

from sandbox_host.features.connectivity.mdns import packets_of


def test_what_zeroconf_cannot_write_is_left_out():
    address = DNSAddress("lamp.local.", 1, 1, 120, bytes([192, 0, 2, 1]))
    empty = DNSNsec("lamp.local.", 47, 1, 120, "lamp.local.", [])
    # Each byte of a name that is no UTF-8 is read as three.
    garbled = DNSPointer("_a._tcp.local.", 12, 1, 120, "\ufffd" * 30 + ".local.")

    [packet] = packets_of([empty, address, garbled])

    assert DNSIncoming(packet).answers() == [address]
    assert packets_of([empty]) == []
