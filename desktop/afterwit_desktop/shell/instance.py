"""One window per store. A second launch hands its request to the first, and ends."""

import hashlib
from pathlib import Path

import msgspec
from PySide6.QtCore import QLockFile, QObject, Signal
from PySide6.QtNetwork import QLocalServer, QLocalSocket

TIMEOUT_MS = 3_000
FORMAT_VERSION = 1


class Request(msgspec.Struct, frozen=True):
    """What a launch asks the window to show."""

    view: str = ""
    search: str = ""
    record: str = ""
    theme: str = ""
    version: int = FORMAT_VERSION


class Instance(QObject):
    requested = Signal(Request)

    def __init__(self, home: Path) -> None:
        super().__init__()
        self._name = "afterwit-" + hashlib.sha256(bytes(home.resolve())).hexdigest()[:20]
        self._lock = QLockFile(str(home / "desktop.lock"))
        self._lock.setStaleLockTime(0)  # a lock is stale when its process is gone, never by age
        self._server = QLocalServer(self)
        self._server.setSocketOptions(QLocalServer.SocketOption.UserAccessOption)
        self._server.newConnection.connect(self._accept)

    def claim(self) -> bool:
        """Become this store's window, unless it has one."""
        if not self._lock.tryLock(0) and self._lock.error() == QLockFile.LockError.LockFailedError:
            return False
        QLocalServer.removeServer(self._name)  # left behind by a kill
        self._server.listen(self._name)
        return True

    def hand_over(self, request: Request) -> bool:
        socket = QLocalSocket()
        socket.connectToServer(self._name)
        if not socket.waitForConnected(TIMEOUT_MS):
            return False
        socket.write(msgspec.json.encode(request) + b"\n")
        while socket.bytesToWrite():
            if not socket.waitForBytesWritten(TIMEOUT_MS):
                return False
        socket.disconnectFromServer()
        return True

    def release(self) -> None:
        self._server.close()
        self._lock.unlock()

    def _accept(self) -> None:
        socket = self._server.nextPendingConnection()
        socket.readyRead.connect(lambda: self._receive(socket))
        socket.disconnected.connect(socket.deleteLater)
        self._receive(socket)

    def _receive(self, socket: QLocalSocket) -> None:
        if not socket.canReadLine():
            return
        try:
            request = msgspec.json.decode(socket.readLine().data(), type=Request)
        except msgspec.DecodeError:
            request = Request()
        # A request from a newer Afterwit may mean something else, so it only raises the window.
        self.requested.emit(request if request.version <= FORMAT_VERSION else Request())
