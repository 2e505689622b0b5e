"""What to do about USB permissions and drivers, on each system."""

import sys


def _here(linux: str, macos: str, windows: str) -> str:
    return {"darwin": macos, "win32": windows}.get(sys.platform, linux)


def programmer_permission() -> str:
    return _here(
        'put the line ATTRS{idVendor}=="0403", TAG+="uaccess" in /etc/udev/rules.d/53-ftdi.rules, '
        "then plug the board in again",
        "close any other program that has the board open, then plug it in again",
        "give the board's interface 0 the libusbK driver, with Zadig",
    )


def port_permission() -> str:
    return _here(
        "join the port's group (sudo usermod -aG dialout $USER; uucp on Arch) and log in again",
        "close any other program that has it open, and use its /dev/cu.* name",
        "close any other program that has it open, such as a terminal",
    )


def no_port() -> str:
    driver = _here(
        "the ftdi_sio driver must be loaded, and brltty must not have claimed the board",
        "macOS has its own FTDI driver; remove any other, and allow the accessory to connect",
        "interface 1 needs FTDI's VCP driver; Zadig must replace the driver of interface 0 alone",
    )
    return f"Plug the board in with a USB cable that carries data. If it is plugged in: {driver}"
