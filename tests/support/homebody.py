"""Drives the integration `homebody`."""


async def do(home, habit, *arguments):
    data = {"habit": habit, "with": arguments}
    return (await home.call("homebody.do", return_response=True, **data))["result"]
