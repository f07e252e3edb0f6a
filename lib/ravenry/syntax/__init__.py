"""The syntax audit: are the structures of generated sentences new?"""
