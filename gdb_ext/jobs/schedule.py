"""Cron strings, with the meaning that they have in crontab."""

from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import tzlocal
from cronsim import CronSim, CronSimError

from gdb_procedures.errors import InputError

_NICKNAMES = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}


class Schedule:
    def __init__(self, text: str, timezone: str | None) -> None:
        self._text = _NICKNAMES.get(text.strip().lower(), text)
        try:
            self._zone = tzlocal.get_localzone() if timezone is None else ZoneInfo(timezone)
        except KeyError, ValueError, OSError:
            raise InputError(f"There is no timezone {timezone!r}. Name one like Europe/Oslo.") from None
        if len(self._text.split()) != 5:
            raise InputError(f"The schedule {text!r} must have five fields: minute, hour, day, month and weekday.")
        try:
            self.after(datetime.now(UTC))
        except (CronSimError, StopIteration) as error:
            raise InputError(f"The schedule {text!r} is wrong: {str(error).lower() or 'it never fires'}.") from None

    def after(self, moment: datetime) -> datetime:
        """The first time that it fires after a moment, on the job's own clock."""
        times = CronSim(self._text, moment.astimezone(self._zone))
        while (time := next(times)).timestamp() <= moment.timestamp():  # An hour that repeats can lead backwards.
            pass
        return time
