"""mutual_info"""
