from bot.adapters.archmap.build import map_commit, map_folder

__all__ = ["map_commit", "map_folder"]
